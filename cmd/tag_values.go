package cmd

import (
	"github.com/spf13/cobra"

	"github.com/tagroll/tagroll/internal/gcp"
	"github.com/tagroll/tagroll/internal/output"
)

func (a *app) tagValuesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "values KEY",
		Short: "List the values of a tag key",
		Long:  "List the values of a tag key, given as KEY (of --parent), PARENT/KEY or tagKeys/ID.",
		Example: `  tagroll tag values env
  tagroll tag values shop-prod/team -o json`,
		Args: namesArgs(1, 1),
		RunE: func(c *cobra.Command, args []string) error {
			key, err := a.tagKey(args[0])
			if err != nil {
				return err
			}
			values, problems := a.gcp().Values(c.Context(), key)
			return printRows(a, []output.Column[gcp.TagValue]{
				{Header: "TAG", Cell: func(v gcp.TagValue) string { return v.Item.Name }},
				{Header: "ID", Cell: func(v gcp.TagValue) string { return v.Item.ID }},
				{Header: "DESCRIPTION", Cell: func(v gcp.TagValue) string { return v.Description }},
			}, values, problems)
		},
	}
}
