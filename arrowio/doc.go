// Package arrowio turns Arrow messages and data files into rows for a model,
// and a model's results into Arrow messages and files. It is the only package
// of hinge that knows Arrow.
//
// Everything passes through a [Table]. [Decode] makes one from a message, and
// [Table.Rows] gives its values to a model. [Predictions], [Summaries],
// [Vectors] and [Rejected] make the four output tables, and [Table.Encode]
// writes any Table as messages that fit a broker's limit.
//
// Input is not trusted. The Arrow library's reader allocates whatever a message
// asks for, and Go cannot recover from running out of memory, so the library
// parses only the schema, once that has been walked. The batches are loaded
// here, against a budget, and rebuilt as plain types: a Table holds no
// dictionaries, runs or views, and nothing in it can be out of range.
package arrowio
