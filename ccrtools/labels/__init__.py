"""Who is visible when, as users tagged it."""
