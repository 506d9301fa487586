// This file has no build constraint, as a module's ordinary test has none.
package main
