package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/hinge/hinge/model"
)

// LIBSVM's format has room for neither a scaler nor text labels, so they travel beside the model.
const (
	rangeSuffix  = ".range"
	labelsSuffix = ".labels"
)

func (a *app) modelImport() *cobra.Command {
	var output, rangePath, labelsPath string
	command := &cobra.Command{
		Use:   "import LIBSVM -o MODEL",
		Short: "Convert a LIBSVM model to a model file",
		Long: `Converts a c_svc, one_class or epsilon_svr model that svm-train wrote. If LIBSVM.range
or LIBSVM.labels lies beside it, as "model export" leaves them, they are used too.
columns.features names the features, in order.`,
		Example: `  hinge model import heart.model -o model.hinge
  hinge model import heart.model --range heart.range -o model.hinge`,
		Args: takes("LIBSVM"),
		RunE: a.action(func(_ *cobra.Command, args []string) error {
			if err := checkOutput(output, args[0], rangePath, labelsPath); err != nil {
				return err
			}
			text, textErr := os.ReadFile(args[0])
			ranges, rangeErr := readCompanion(rangePath, args[0]+rangeSuffix)
			labels, labelsErr := readCompanion(labelsPath, args[0]+labelsSuffix)
			if err := cmp.Or(textErr, rangeErr, labelsErr); err != nil {
				return err
			}
			m, err := model.ImportLIBSVM(model.LIBSVM{Model: text, Range: ranges, Labels: labels}, a.config.Spec)
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			return writeFile(output, func(w io.Writer) error { return writeModel(w, m) })
		}),
	}
	flags := command.Flags()
	flags.StringVarP(&output, "output", "o", "", "save the model as `MODEL`")
	flags.StringVar(&rangePath, "range", "", "scale rows as this `FILE` from svm-scale -s says")
	flags.StringVar(&labelsPath, "labels", "", "name the classes as this JSON `FILE` says")
	return command
}

// readCompanion reads the file that the user named, or else the one beside the model, if it is there.
func readCompanion(named, beside string) ([]byte, error) {
	text, err := os.ReadFile(cmp.Or(named, beside))
	switch {
	case named == "" && errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case named == "" && err == nil:
		note("using %s", beside)
	}
	return text, err
}

func (a *app) modelExport() *cobra.Command {
	var output string
	command := &cobra.Command{
		Use:   "export MODEL -o LIBSVM",
		Short: "Convert a model file to LIBSVM's format",
		Long: `Writes a model that svm-predict reads. A scaler goes to LIBSVM.range, for
svm-scale -r. Labels that are not integers go to LIBSVM.labels.`,
		Example: "  hinge model export model.hinge -o heart.model",
		Args:    takes("MODEL"),
		RunE: a.action(func(c *cobra.Command, args []string) error {
			if output == "-" {
				return usagef("an export may be several files; name the first with -o LIBSVM")
			}
			if err := checkOutput(output, args[0]); err != nil {
				return err
			}
			m, err := readChosenModel(c, args[0])
			if err != nil {
				return err
			}
			files, err := m.ExportLIBSVM()
			if err != nil {
				return err
			}
			for _, omitted := range files.Omitted {
				warn(omitted)
			}
			if err := writeBytes(output, files.Model); err != nil {
				return err
			}
			return errors.Join(
				writeCompanion(output+rangeSuffix, files.Range, "scale rows with `svm-scale -r "+output+rangeSuffix+"` before svm-predict"),
				writeCompanion(output+labelsSuffix, files.Labels, "it says which class each of LIBSVM's labels stands for"))
		}),
	}
	command.Flags().StringVarP(&output, "output", "o", "", "write the model to `LIBSVM`")
	addFileKeyFlag(command)
	return command
}

func writeCompanion(path string, text []byte, use string) error {
	if text == nil {
		if _, err := os.Stat(path); err == nil {
			warn(path + " belongs to another model; remove it, or `model import` will use it")
		}
		return nil
	}
	if err := writeBytes(path, text); err != nil {
		return err
	}
	note("also wrote %s: %s", path, use)
	return nil
}
