#pragma once

// How well the gateway shapes traffic, in real time and over HTTP.
namespace headgate::test {

void benchPriority();
void benchAdaptation();
void benchRouting();

} // namespace headgate::test
