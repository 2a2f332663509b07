"""How kernels become machine code once, and are found again."""
