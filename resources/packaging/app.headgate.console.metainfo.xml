<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.headgate.console</id>
  <name>Headgate</name>
  <summary>Watch and set the rate limits and budgets of LLM calls</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-or-later</project_license>
  <description>
    <p>
      Headgate shows, live, how full every rate limit is and who is spending what on which model. You can change
      limits, budgets and routing tiers, and see what an edit would do before you apply it. Applications that call
      through its gateway obey from their next call.
    </p>
  </description>
  <launchable type="desktop-id">headgate.desktop</launchable>
  <provides><binary>headgate</binary></provides>
  <content_rating type="oars-1.1"/>
</component>
