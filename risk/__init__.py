"""How much to bet, and the score: Kelly, limits, the ledger, settlement and CLV."""
