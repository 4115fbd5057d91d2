"""What runs the code generators of intrinsics. Only `intrinsic` loads without llvmlite."""
