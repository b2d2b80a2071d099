"""A/B tests: `plan` sizes one, and `read` judges one from its table.

For `read`, `arms` finds each arm's users and their outcomes, and `checks` looks for a broken test.
"""
