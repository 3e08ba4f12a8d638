"""Generated C++ and Java: no warnings, and the interpreter's state after every step."""

import glob
import re
import subprocess
import unittest

from charts import ChartTest, RandomChart
from harness import require_programs, skip

JUNIT = glob.glob("/usr/share/java/junit-*[a-z].jar") + [
    f"/usr/share/java/{name}.jar"
    for name in (
        "opentest4j",
        "apiguardian-api",
        "picocli",
        "univocity-parsers",
        "open-test-reporting-events",
        "open-test-reporting-schema",
    )
]
HOOKED = """assertion Hooked { event e(int n); timer t; extern fun bool allowed(int n); extern action note(string s);
  task T { state A; state B; }
  * -> T(A > B) : e(n) [allowed(n)] / { note("seen"); start t 1s; fail "one"; fail "two"; };
  * -> T(A > B) : e(n) / { start t 1s; };  T(B) : timeout(t) / { fail "late"; }; }"""
CPP_USER = r"""
#include <gtest/gtest.h>
#include "Hooked.hpp"
struct Hooks : Hooked::Externs {
  bool allowed(std::int64_t n) override { return n == 1; }
  void note(const std::string& s) override { log += s; }
  std::string log;
};
TEST(Hooked, HandlersAndKeys) {
  Hooks hooks;
  Hooked m(hooks);
  m.onFailure([&](std::string_view message, std::int64_t) {
    hooks.log += message;
    if (message == "one") m.e(0, Hooked::Task::OTHER, Hooked::Task::T);
  });
  EXPECT_THROW(m.e(1, Hooked::Task::OTHER, Hooked::Task::T), std::logic_error);
  m.incrTime(std::chrono::seconds(2));
  EXPECT_EQ(hooks.log, "seenonetwolate");
  EXPECT_THROW(m.inState("C"), std::invalid_argument);
  HookedSet<int> all(hooks);
  std::string late;
  all.onFailure([&](int key, std::string_view, std::int64_t time) { late += std::to_string(key) + "@" + std::to_string(time) + " "; });
  all.e(7, 0, Hooked::Task::OTHER, Hooked::Task::T);
  all.incrTime(5);
  all.e(3, 0, Hooked::Task::OTHER, Hooked::Task::T);
  all.e(4, 0, Hooked::Task::OTHER, Hooked::Task::OTHER);
  EXPECT_EQ(all.size(), 2U);
  all.incrTime(2'000'000'000);
  EXPECT_EQ(late + std::to_string(all.size()), "7@1000000000 3@1000000005 0");
}
"""
JAVA_USER = """
import static org.junit.jupiter.api.Assertions.*;
class HookedTest implements Hooked.Externs {
  String log = "";
  public boolean allowed(long n) { return n == 1; }
  public void note(String s) { log += s; }
  @org.junit.jupiter.api.Test void handlersAndKeys() {
    Hooked m = new Hooked(this);
    m.onFailure((message, time) -> {
      log += message;
      if (message.equals("one")) m.e(0, Hooked.Task.OTHER, Hooked.Task.T);
    });
    assertThrows(IllegalStateException.class, () -> m.e(1, Hooked.Task.OTHER, Hooked.Task.T));
    m.incrTime(java.time.Duration.ofSeconds(2));
    assertEquals("seenonetwolate", log);
    Hooked.HookedSet<Integer> all = new Hooked.HookedSet<>(this);
    log = "";
    all.onFailure((key, message, time) -> log += key + "@" + time + " ");
    all.e(7, 0, Hooked.Task.OTHER, Hooked.Task.T);
    all.incrTime(5);
    all.e(3, 0, Hooked.Task.OTHER, Hooked.Task.T);
    all.e(4, 0, Hooked.Task.OTHER, Hooked.Task.OTHER);
    assertEquals(2, all.size());
    all.incrTime(2_000_000_000L);
    assertEquals("7@1000000000 3@1000000005 0", log + all.size());
  }
}
"""
MONEY = """assertion Money { event pay(decimal d, int n); var decimal sum = 1; task T;
  * -> T(Init) : pay(d, n) / { sum += -d * 1.5 + n; }; }"""
PAYMENT = 'use "m.msc"; scenario s { T -> T : pay(9000000.25, 2); expect (sum == -13499997.375); }'
STANDING = re.compile(
    r"r.scn:(\d+): `expect \(false\)` is not met: at \S+ it is (\w+), in (.*?), with (errno.*?_ = (?:true|false))"
)


class Generated(ChartTest):
    CHARTS = 12

    def expectations(self, steps):
        """The interpreter tells its state wherever an expectation is not met. That becomes the expectation."""
        self.write(
            "r.scn",
            'use "r.msc"; scenario s {\n' + "".join(f"{step}; expect (false);\n" for step in steps) + "}",
        )
        told = STANDING.findall(self.judge("validate", "r.scn", code=10).property("s")["message"])
        self.assertEqual(len(told), len(steps))
        for step, (_, verdict, states, values) in zip(steps, told):
            equal = re.sub(r"(?:^|, )(errno|private|size|_) = ", r" && \1 == ", values)
            active = "".join(f" && in({state})" for state in states.split())
            yield f"{step}; expect {verdict.replace('failed', 'failure')}; expect (true{equal}{active});\n"

    def generate(self, language):
        self.trawl("export", "travel.msc", "--to", language, "--tests", "travel.scn", "-o", "out/")
        self.trawl("export", self.write("h.msc", HOOKED), "--to", language, "-o", "out/")
        self.write("m.msc", MONEY)
        self.trawl("export", "m.msc", "--to", language, "--tests", self.write("m.scn", PAYMENT), "-o", "out/")
        states = set()
        for seed in range(self.CHARTS):
            chart = RandomChart(seed)
            self.write("r.msc", chart.text)
            lines = list(self.expectations([chart.step() for _ in range(150)]))
            states |= {line.split("; expect ", 1)[-1] for line in lines}
            self.write("r.scn", 'use "r.msc"; scenario int {\n' + "".join(lines) + "}")
            self.trawl("validate", "r.scn")
            self.trawl("export", "r.msc", "--to", language, "--tests", "r.scn", "-o", "out/")
        self.assertGreater(len(states), 6 * self.CHARTS)

    def run_tool(self, *command):
        done = subprocess.run(
            command, cwd=self.folder / "out", capture_output=True, text=True, errors="replace", timeout=600
        )
        self.assertEqual((done.returncode, done.stderr[:3000]), (0, ""), done.stdout[-3000:])
        return done.stdout

    def test_cpp(self):
        self.generate("cpp")
        self.write("out/HookedTest.cpp", CPP_USER)
        self.write(
            "out/all.cc", "".join(f'#include "{path.name}"\n' for path in (self.folder / "out").glob("*.cpp"))
        )
        warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]
        self.run_tool("c++", "-std=c++17", *warnings, "all.cc", "-lgtest", "-lgtest_main", "-pthread")
        self.assertIn(f"[  PASSED  ] {self.CHARTS + 5} tests", self.run_tool("./a.out"))

    def test_java(self):
        require_programs("javac", "java")
        if not any("jupiter" in jar for jar in JUNIT):
            skip("JUnit 5 is not installed; `scripts/setup oracles` does that")
        self.generate("java")
        self.write("out/HookedTest.java", JAVA_USER)
        path = ":".join([".", *JUNIT])
        sources = [file.name for file in (self.folder / "out").glob("*.java")]
        self.run_tool(
            "javac",
            "--release",
            "11",
            "-Xlint:all,-path",
            "-Werror",
            "-encoding",
            "ascii",
            "-cp",
            path,
            *sources,
        )
        report = self.run_tool(
            "java", "-cp", path, "org.junit.platform.console.ConsoleLauncher", "--scan-classpath", "."
        )
        self.assertRegex(report, rf"\b{self.CHARTS + 5} tests successful")


unittest.main()
