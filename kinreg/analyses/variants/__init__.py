"""Does a study's answer hold under other choices?"""
