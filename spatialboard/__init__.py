"""A leaderboard for 3D vision with hidden ground truth and no server."""
