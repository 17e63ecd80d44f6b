"""Reading answers: tables of replies, and the parser that turns a reply into an option."""
