"""What runs inside an executor, beside a user's Python code."""
