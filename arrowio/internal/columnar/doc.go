// Package columnar stores a table's cells in Arrow's memory layout. It is what
// the formats share: each reads into a [Table], or writes from one.
//
// A [Form] describes a type, and a [Column] holds cells of that type. A form is
// plain if it has no dictionaries, runs, views or 64-bit offsets. A reader points
// a Column at the buffers that it was sent, and [Budget.AppendColumn] checks them
// and copies them into a plain column. A Table holds only plain columns, so
// nothing in it can be out of range.
//
// [Table.Rows] and [FromRows] convert to and from a model's rows.
package columnar
