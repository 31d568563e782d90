"""Is there a critical mass?"""
