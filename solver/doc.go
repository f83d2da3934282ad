// Package solver finds the support vector machine of a set of rows.
//
// Given rows xᵢ with signs yᵢ = ±1 and a [Kernel] K, a [Solver] returns the
// decision function g(x) = Σ αᵢyᵢK(xᵢ, x) + b. [SMO], the one to use, minimises
// the dual ½αᵀQα − Σα, where Qᵢⱼ = yᵢyⱼK(xᵢ, xⱼ), subject to 0 ≤ αᵢ ≤ Cᵢ and
// Σαᵢyᵢ = 0. A [Decider] evaluates g on new rows.
//
// SMO also finds the one-class SVM and the ε-SVR, which are the same dual with
// other constants. [Problem].Task chooses among them.
//
// [SMO.Warm] returns a Solver that remembers its last problem. When the next
// one has lost some rows and gained others, it moves from the old optimum to
// the new one for a small part of the cost of starting again.
//
// The package reads the rows of a matrix in place when it can, and never
// writes to them. They must not change while a warm Solver or a Decider has
// them. The slices of a [Result] belong to the caller.
package solver
