// Package ipc reads and writes Arrow IPC streams and files.
//
// Input is not trusted. The Arrow library's reader allocates whatever a message
// asks for, and Go cannot recover from running out of memory. So the library
// parses only the schema, once that has been checked here. Batches are loaded by
// this package, against a budget.
//
// [Decode] and [Encode] are for messages. [Format] reads a data file a batch at a
// time, and [NewWriter] writes one.
package ipc
