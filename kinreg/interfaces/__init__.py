"""The abstract classes that plugins implement, one module each."""
