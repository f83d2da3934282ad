// Package arrowio turns Arrow messages and data files into rows for a model,
// and a model's results into Arrow messages and files. It is the only package
// of hinge that knows Arrow.
//
// Everything passes through a [Table]. [Decode] makes one from a message, and
// [Table.Rows] gives its values to a model. [Predictions], [Summaries],
// [Vectors] and [Rejected] make the four output tables, and [Table.Encode]
// writes any Table as messages that fit a broker's limit. [Open] reads a data
// file as tables, and a [Writer] writes tables to one.
//
// Input is not trusted. A message is checked against its limits before memory is
// taken for it, and its columns are rebuilt as plain types: a Table holds no
// dictionaries, runs or views, and nothing in it can be out of range.
package arrowio
