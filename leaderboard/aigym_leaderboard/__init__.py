"""The leaderboard: ranking, verification, the site and the stored results."""
