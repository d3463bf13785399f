"""What a descent's steps come to, and the costs and the rule that they may follow."""
