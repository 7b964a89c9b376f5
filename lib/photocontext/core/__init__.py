"""What every other folder needs: boxes, photos, files, the cache, training, statistics and stored results."""
