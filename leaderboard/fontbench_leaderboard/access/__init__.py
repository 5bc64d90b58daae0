"""Who may open the owner's pages."""
