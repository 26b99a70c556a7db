package cmd

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/tagroll/tagroll/internal/openstack"
	"github.com/tagroll/tagroll/internal/output"
	"github.com/tagroll/tagroll/internal/plan"
)

func (a *app) completionCommand() *cobra.Command {
	return annotate(&cobra.Command{
		Use:   "completion {bash | zsh | fish | powershell}",
		Short: "Print a shell's completion script",
		Long: `Print a shell's completion script. The deb and rpm packages install them; otherwise load it at start-up:

  bash        source <(tagroll completion bash)
  zsh         source <(tagroll completion zsh)
  fish        tagroll completion fish | source
  PowerShell  tagroll completion powershell | Out-String | Invoke-Expression`,
		Example:   "  tagroll completion bash > tagroll.bash",
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(c *cobra.Command, args []string) error {
			var err error
			switch root := c.Root(); args[0] {
			case "bash":
				err = root.GenBashCompletionV2(a.stdout, true)
			case "zsh":
				err = root.GenZshCompletion(a.stdout)
			case "fish":
				err = root.GenFishCompletion(a.stdout, true)
			default:
				err = root.GenPowerShellCompletionWithDesc(a.stdout)
			}
			return a.finish(ending{}, err)
		},
	}, prints, printsText)
}

// complete offers values for a flag that c has declared.
func complete(c *cobra.Command, flag string, values func(*cobra.Command) []string) {
	err := c.RegisterFlagCompletionFunc(flag, func(c *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		return values(c), cobra.ShellCompDirectiveNoFileComp
	})
	if err != nil {
		panic(err)
	}
}

func completeFormats(c *cobra.Command) []string {
	formats := []output.Format{output.Table, output.JSON, output.YAML, output.CSV, output.Markdown}
	if c.Annotations[forCI] != "" {
		formats = append(formats, output.JUnit, output.GitHub)
	}
	return words(formats)
}

func completeHazards(*cobra.Command) []string { return words(plan.Hazards()) }

func completeClouds(*cobra.Command) []string { return words(openstack.CloudNames(os.Getenv)) }

func words[T ~string](values []T) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return texts
}
