// Package safeguard lets a test switch off what keeps a stage's promises, to
// show that its checker notices. Set a switch before the stage starts; nothing
// in the product does.
package safeguard

var (
	// NoFence lets a trainer that has been replaced go on publishing, from the
	// version at which it left off.
	NoFence bool

	// NoDeduplication stores an output each time its input is delivered.
	NoDeduplication bool
)
