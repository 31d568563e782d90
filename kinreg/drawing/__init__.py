"""What every figure is drawn with. matplotlib is imported only when one is drawn."""
