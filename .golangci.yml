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
    # Imports point one way:
    #
    #   cmd > stage, backtest, plots > internal/nats > configs, arrowio, drift, partitions > rowset > model > solver > internal/compute
    #
    # Each rule denies a folder all of hinge, and then allows what it may use. So a
    # new import between folders, or a new folder, fails until it is given its place.
    # Tests may reach across layers. docs/architecture.md describes them.
    depguard:
      rules:
        cmd:
          list-mode: lax
          files: ["${base-path}/cmd/**", "!$test"]
          deny: &hinge [{pkg: github.com/hinge/hinge/, desc: imports point one way; see .golangci.yml}]
          allow:
            - github.com/hinge/hinge/arrowio
            - github.com/hinge/hinge/cmd
            - github.com/hinge/hinge/configs
            - github.com/hinge/hinge/internal/backtest
            - github.com/hinge/hinge/internal/buildinfo
            - github.com/hinge/hinge/internal/compute
            - github.com/hinge/hinge/internal/nats
            - github.com/hinge/hinge/internal/nulljson
            - github.com/hinge/hinge/internal/plots
            - github.com/hinge/hinge/internal/plugin
            - github.com/hinge/hinge/internal/setting
            - github.com/hinge/hinge/internal/stored
            - github.com/hinge/hinge/model
            - github.com/hinge/hinge/solver
            - github.com/hinge/hinge/stage
        stage:
          list-mode: lax
          files: ["${base-path}/stage/**", "!$test"]
          deny: *hinge
          allow:
            - github.com/hinge/hinge/arrowio
            - github.com/hinge/hinge/configs
            - github.com/hinge/hinge/internal/buildinfo
            - github.com/hinge/hinge/internal/compute
            - github.com/hinge/hinge/internal/drift
            - github.com/hinge/hinge/internal/nats
            - github.com/hinge/hinge/internal/plots
            - github.com/hinge/hinge/internal/plugin
            - github.com/hinge/hinge/internal/rowset
            - github.com/hinge/hinge/internal/setting
            - github.com/hinge/hinge/internal/stored
            - github.com/hinge/hinge/model
            - github.com/hinge/hinge/solver
            - github.com/hinge/hinge/stage
        # The page knows neither NATS nor Arrow, even through another package.
        dashboard:
          list-mode: lax
          files: ["${base-path}/stage/internal/dashboard/**", "!$test"]
          deny: *hinge
          allow:
            - github.com/hinge/hinge/internal/plots
            - github.com/hinge/hinge/internal/plugin
            - github.com/hinge/hinge/model
            - github.com/hinge/hinge/solver
            - github.com/hinge/hinge/stage/internal/dashboard
        backtest:
          list-mode: lax
          files: ["${base-path}/internal/backtest/**", "!$test"]
          deny: *hinge
          allow:
            - github.com/hinge/hinge/arrowio
            - github.com/hinge/hinge/configs
            - github.com/hinge/hinge/internal/backtest
            - github.com/hinge/hinge/internal/buildinfo
            - github.com/hinge/hinge/internal/compute
            - github.com/hinge/hinge/internal/partitions
            - github.com/hinge/hinge/internal/nulljson
            - github.com/hinge/hinge/internal/plugin
            - github.com/hinge/hinge/internal/rowset
            - github.com/hinge/hinge/internal/setting
            - github.com/hinge/hinge/internal/stored
            - github.com/hinge/hinge/model
            - github.com/hinge/hinge/solver
        plots:
          list-mode: lax
          files: ["${base-path}/internal/plots/**", "!$test"]
          deny: *hinge
          allow:
            - github.com/hinge/hinge/internal/buildinfo
            - github.com/hinge/hinge/internal/compute
            - github.com/hinge/hinge/internal/plots
            - github.com/hinge/hinge/internal/plugin
            - github.com/hinge/hinge/internal/setting
            - github.com/hinge/hinge/internal/stored
            - github.com/hinge/hinge/model
            - github.com/hinge/hinge/solver
        nats:
          list-mode: lax
          files: ["${base-path}/internal/nats/**", "!$test"]
          deny: *hinge
          allow:
            - github.com/hinge/hinge/arrowio
            - github.com/hinge/hinge/configs
            - github.com/hinge/hinge/internal/buildinfo
            - github.com/hinge/hinge/internal/drift
            - github.com/hinge/hinge/internal/nats
            - github.com/hinge/hinge/internal/partitions
            - github.com/hinge/hinge/internal/plugin
            - github.com/hinge/hinge/internal/setting
            - github.com/hinge/hinge/internal/stored
            - github.com/hinge/hinge/model
            - github.com/hinge/hinge/solver
        drift and partitions:
          list-mode: lax
          files: ["${base-path}/internal/drift/**", "${base-path}/internal/partitions/**", "!$test"]
          deny: *hinge
          allow:
            - github.com/hinge/hinge/internal/rowset
            - github.com/hinge/hinge/model
            - github.com/hinge/hinge/solver
        rowset:
          list-mode: lax
          files: ["${base-path}/internal/rowset/**", "!$test"]
          deny: *hinge
          allow:
            - github.com/hinge/hinge/model
        configs:
          list-mode: lax
          files: ["${base-path}/configs/**", "!$test"]
          deny: *hinge
          allow:
            - github.com/hinge/hinge/configs
            - github.com/hinge/hinge/internal/buildinfo
            - github.com/hinge/hinge/internal/nats/token # which imports nothing of ours
            - github.com/hinge/hinge/internal/plugin
            - github.com/hinge/hinge/internal/setting
            - github.com/hinge/hinge/internal/stored
            - github.com/hinge/hinge/model
            - github.com/hinge/hinge/solver
        arrowio:
          list-mode: lax
          files: ["${base-path}/arrowio/**", "!$test"]
          deny: *hinge
          allow:
            - github.com/hinge/hinge/arrowio
            - github.com/hinge/hinge/internal/buildinfo
            - github.com/hinge/hinge/internal/plugin
            - github.com/hinge/hinge/internal/setting
            - github.com/hinge/hinge/internal/stored
            - github.com/hinge/hinge/model
            - github.com/hinge/hinge/solver
        model:
          list-mode: lax
          files: ["${base-path}/model/**", "!$test"]
          deny: *hinge
          allow:
            - github.com/hinge/hinge/internal/buildinfo
            - github.com/hinge/hinge/internal/compute
            - github.com/hinge/hinge/internal/nulljson
            - github.com/hinge/hinge/internal/plugin
            - github.com/hinge/hinge/internal/setting
            - github.com/hinge/hinge/internal/stored
            - github.com/hinge/hinge/model
            - github.com/hinge/hinge/solver
        solver:
          list-mode: lax
          files: ["${base-path}/solver/**", "!$test"]
          deny: *hinge
          allow:
            - github.com/hinge/hinge/internal/buildinfo
            - github.com/hinge/hinge/internal/compute
            - github.com/hinge/hinge/internal/plugin
            - github.com/hinge/hinge/internal/setting
            - github.com/hinge/hinge/internal/stored
            - github.com/hinge/hinge/solver
        compute:
          list-mode: lax
          files: ["${base-path}/internal/compute/**", "!$test"]
          deny: *hinge
          allow:
            - github.com/hinge/hinge/internal/compute
        # Only tests import plugintest, so it may use the checker of optima.
        plugintest:
          list-mode: lax
          files: ["${base-path}/plugintest/**", "!$test"]
          deny: *hinge
          allow:
            - github.com/hinge/hinge/internal/plugin
            - github.com/hinge/hinge/internal/testkit/kkt
            - github.com/hinge/hinge/model
            - github.com/hinge/hinge/solver
        bench:
          list-mode: lax
          files: ["${base-path}/bench/**", "!$test"]
          deny: *hinge
          allow:
            - github.com/hinge/hinge/arrowio
            - github.com/hinge/hinge/configs
            - github.com/hinge/hinge/internal/backtest
            - github.com/hinge/hinge/internal/compute
            - github.com/hinge/hinge/internal/nats
            - github.com/hinge/hinge/internal/partitions
            - github.com/hinge/hinge/model
            - github.com/hinge/hinge/solver
            - github.com/hinge/hinge/stage
        examples:
          list-mode: lax
          files: ["${base-path}/examples/**", "!$test"]
          deny: *hinge
          allow:
            - github.com/hinge/hinge/arrowio
            - github.com/hinge/hinge/cmd$
            - github.com/hinge/hinge/configs
            - github.com/hinge/hinge/model
            - github.com/hinge/hinge/solver
            - github.com/hinge/hinge/stage
        # The leaves (buildinfo, plugin, setting, stored), and any folder that has no rule yet.
        leaves:
          list-mode: lax
          files:
            - "!${base-path}/cmd/**"
            - "!${base-path}/stage/**"
            - "!${base-path}/internal/backtest/**"
            - "!${base-path}/internal/drift/**"
            - "!${base-path}/internal/partitions/**"
            - "!${base-path}/internal/plots/**"
            - "!${base-path}/internal/nats/**"
            - "!${base-path}/internal/rowset/**"
            - "!${base-path}/configs/**"
            - "!${base-path}/arrowio/**"
            - "!${base-path}/model/**"
            - "!${base-path}/solver/**"
            - "!${base-path}/internal/compute/**"
            - "!${base-path}/plugintest/**"
            - "!${base-path}/bench/**"
            - "!${base-path}/examples/**"
            - "!${base-path}/internal/testkit/**"
            - "!${base-path}/internal/e2e/**"
            - "!$test"
          deny: *hinge
          allow:
            - github.com/hinge/hinge/internal/setting
        # These run inside a release's source too, where only the public packages are the same.
        release-tests:
          list-mode: lax
          files: ["${base-path}/internal/e2e/release/**"]
          deny: *hinge
          allow:
            - github.com/hinge/hinge/arrowio$
            - github.com/hinge/hinge/cmd$
            - github.com/hinge/hinge/configs
            - github.com/hinge/hinge/model$
            - github.com/hinge/hinge/plugintest
            - github.com/hinge/hinge/solver$
            - github.com/hinge/hinge/stage$
        arrow:
          list-mode: lax
          files: ["!${base-path}/arrowio/**", "!${base-path}/examples/**", "!$test"]
          deny: [{pkg: github.com/apache/arrow, desc: only arrowio speaks Arrow}]
        nats-libraries:
          list-mode: lax
          files:
            - "!${base-path}/stage/**"
            - "!${base-path}/internal/nats/**"
            - "!${base-path}/internal/testkit/**"
            - "!${base-path}/bench/**"
            - "!${base-path}/examples/**"
            - "!$test"
          deny: &nats [{pkg: github.com/nats-io, desc: only stage and internal/nats speak NATS}]
        dashboard-libraries:
          list-mode: lax
          files: ["${base-path}/stage/internal/dashboard/**"]
          deny: *nats
formatters:
  enable: [gofmt]
