#!/bin/sh
# Prints LIBSVM's answers on flights.svm. It needs svm-train and svm-predict (Debian: libsvm-tools).
set -eu
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# LIBSVM has no row weights, but a weight of k is the same as k copies of the row.
awk '{ for (i = 0; i <= NR % 3; i++) print }' flights.svm > "$work/repeated.svm"

record() {
	name=$1 data=$2
	shift 2
	objective=$(svm-train -e 1e-6 "$@" "$data" "$work/model" | sed -n 's/^obj = \(.*\), rho.*/\1/p')
	svm-predict -q flights.svm "$work/model" "$work/labels"
	signs=$(sed 's/^1$/+/; s/^-1$/-/' "$work/labels" | tr -d '\n')
	printf '%s\t%s\t%s\t%s\n' "$name" "$*" "$objective" "$signs"
}

for kernel in 'linear -t 0' 'polynomial -t 1 -d 3 -g 0.2 -r 1' 'rbf -t 2 -g 0.5' 'sigmoid -t 3 -g 0.02 -r -0.5'; do
	set -- $kernel
	kind=$1
	shift
	record "$kind/plain" flights.svm "$@" -c 2
	record "$kind/class" flights.svm "$@" -c 2 -w1 3 -w-1 0.5
	record "$kind/row" "$work/repeated.svm" "$@" -c 2
done
