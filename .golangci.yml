version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, intrange, misspell, modernize, nolintlint, revive, unconvert, unparam, usetesting]
  exclusions:
    generated: strict
    presets: [std-error-handling]
  settings:
    misspell:
      mode: restricted
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point down only. docs/architecture.md has the layers.
    depguard:
      rules:
        arrow-only-in-arrowio:
          list-mode: lax
          files: ["!${base-path}/arrowio/**", "!${base-path}/examples/**", "!$test"]
          deny:
            - {pkg: github.com/apache/arrow, desc: only arrowio speaks Arrow}
        below-stage:
          list-mode: lax
          files: ["${base-path}/solver/**", "${base-path}/model/**", "${base-path}/arrowio/**", "${base-path}/configs/**", "${base-path}/internal/compute/simd/**", "${base-path}/stage/internal/dashboard/**", "${base-path}/internal/plots/**"]
          deny:
            - {pkg: github.com/nats-io, desc: only stage speaks NATS}
            - {pkg: github.com/hinge/hinge/stage, desc: imports point down}
            - {pkg: github.com/hinge/hinge/cmd, desc: imports point down}
        stage:
          list-mode: lax
          files: ["${base-path}/stage/*.go", "!$test"]
          deny:
            - {pkg: github.com/hinge/hinge/cmd, desc: imports point down}
        configs:
          list-mode: lax
          files: ["${base-path}/configs/**"]
          deny:
            - {pkg: github.com/hinge/hinge/arrowio, desc: imports point down}
        model:
          list-mode: lax
          files: ["${base-path}/model/*.go", "${base-path}/solver/*.go", "!$test"]
          deny:
            - {pkg: github.com/hinge/hinge/arrowio, desc: imports point down}
            - {pkg: github.com/hinge/hinge/configs, desc: imports point down}
        solver:
          list-mode: lax
          files: ["${base-path}/solver/*.go", "${base-path}/internal/compute/simd/**", "!$test"]
          deny:
            - {pkg: github.com/hinge/hinge/model, desc: imports point down}
        simd:
          list-mode: lax
          files: ["${base-path}/internal/compute/simd/**"]
          deny:
            - {pkg: github.com/hinge/hinge/solver, desc: imports point down}
formatters:
  enable: [gofmt]
