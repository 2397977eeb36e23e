"""The table declarations and the two engines that hold them."""
