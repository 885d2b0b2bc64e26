#pragma once

// Each part prints its figures. docs/performance.md has the method.
namespace headgate::test {

void benchThroughput();
void benchLargeCalls();
void benchLatency();
void benchLargeWorkspaces();
void benchOpenStreams();
void benchAdmitApi();
void benchCommands();
void benchMigration();
void benchEditing();
void benchApplying();
void benchTestClient();
void benchReplay();
void benchFrames();
void benchStart();
void benchLiveConsole();
void benchBusyConsole();
void benchSpend();
void benchWatching();
void benchPriority();
void benchAdaptation();
void benchRouting();
void benchOutage();
void benchFaults();
void benchAgents();
void benchSizing();
void benchJournal();
void benchBilling();

} // namespace headgate::test
