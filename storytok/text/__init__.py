"""Knowledge about text that any stage may use."""
