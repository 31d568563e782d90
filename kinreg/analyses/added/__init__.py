"""Does a predictor add anything to the others?"""
