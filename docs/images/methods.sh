#!/bin/sh
# Draws the pictures of docs/methods.md. Run it in this folder, with hinge on PATH.
set -eu
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
{ cat clean.csv; echo 6.4,4.2,a; } > "$work/stray.csv"

draw() {
	hinge fit "$2" -o "$work/model" --set scaler=none --set kernel=linear --set "solver=$3" > /dev/null
	hinge model plot "$work/model" "$2" -o "$1.png"
}
draw perceptron clean.csv perceptron
draw linear-svm clean.csv '{c: .inf}'
draw hard-margin "$work/stray.csv" '{c: .inf}'
draw soft-margin "$work/stray.csv" '{c: 0.1}'
