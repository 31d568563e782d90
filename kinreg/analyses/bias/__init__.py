"""Do the cuts bias the sample?"""
