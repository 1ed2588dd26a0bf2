class CountWeight:
    def __init__(s,*a): pass
    def reg(s,problem): return 2e-3
