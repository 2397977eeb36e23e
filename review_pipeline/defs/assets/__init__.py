"""The assets: one short function each, in the module of its stage."""
