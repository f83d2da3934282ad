// Package json reads JSON rows into columns, and writes tables as an object a line.
//
// A scanner walks the tokens and files each value, still as its text, under its
// column. Only then are the columns' types chosen, from the kinds of value that
// each has, and the cells converted.
package json
