"""Where speech stands, and what the narration around it says of its speaker."""
