package cmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

// addKeyFlag lets a command on the broker be narrowed to one key.
func addKeyFlag(command *cobra.Command, usage string) *cobra.Command {
	command.Flags().Var(new(keyValue), "key", usage)
	return command
}

// keyValue refuses an empty key, lest an unset shell variable turn a command on one key into one on all.
type keyValue string

func (k *keyValue) String() string { return string(*k) }
func (k *keyValue) Type() string   { return "string" }

func (k *keyValue) Set(key string) error {
	switch {
	case key == "":
		return errors.New("a key is never empty")
	case *k != "":
		return errors.New("give one key at a time")
	}
	*k = keyValue(key)
	return nil
}

// keyOf returns "" without the flag.
func keyOf(c *cobra.Command) string {
	if flag := c.Flags().Lookup("key"); flag != nil {
		return flag.Value.String()
	}
	return ""
}

// forKey words a command's outcome.
func forKey(c *cobra.Command) string {
	if key := keyOf(c); key != "" {
		return fmt.Sprintf(" for the key %q", key)
	}
	return ""
}
