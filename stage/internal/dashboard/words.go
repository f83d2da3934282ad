package dashboard

import "github.com/hinge/hinge/model"

// wordList has the words that do most for a class, or for either end of a score.
type wordList struct {
	For   string   `json:"for"`
	Words []string `json:"words"`
}

const mostWords = 20

// wordLists returns nil unless the model reads words.
func wordLists(m *model.Model) (lists []wordList) {
	for _, effects := range m.Words(mostWords) {
		list := wordList{For: effects.For, Words: []string{}}
		for _, word := range effects.Words {
			list.Words = append(list.Words, word.Value)
		}
		lists = append(lists, list)
	}
	return lists
}
