"""Who is in a story: mentions, the people that they stand for, and their controls."""
