"""The proofs in Coq, and the code that has Coq check them. docs/formal.md is the guide."""
