#pragma once

namespace headgate::test {

void benchOutage();
void benchFaults();

} // namespace headgate::test
