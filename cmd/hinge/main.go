// Hinge keeps a support vector machine exact on a stream of Arrow batches, and
// publishes its predictions. Run "hinge help" for the commands.
package main

import "github.com/hinge/hinge/cmd"

func main() { cmd.Main() }
