# Sorting free text, such as messages or tickets. Name each column that has some.
columns:
  words: [text]
window:
  size: 4000 # text needs more rows than numbers do
relevance: true # a word counts by how much it tells of the class
decision:
  reasons: 3 # the words that decided
