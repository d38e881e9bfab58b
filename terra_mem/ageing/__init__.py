"""Whether the code that a card is about has changed, or gone, since the card was written.

Enter at `ages.ages_of`.
"""
