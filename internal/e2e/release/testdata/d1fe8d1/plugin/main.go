// Command hinge-plus is hinge with two more plugins, the kernel laplace and the
// window reservoir. The other files register them as the program starts.
package main

import "github.com/hinge/hinge/cmd"

func main() { cmd.Main() }
