"""Whether Google still shows each review, and how far the pulls have looked."""
