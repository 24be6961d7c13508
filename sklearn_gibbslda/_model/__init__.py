"""What a fit learns, how documents are folded into it, and how it is saved."""
