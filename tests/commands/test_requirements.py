"""Formal Tropos: the case study alone and with its processes, skeletons, and mistakes in a model."""

import re
import unittest
from xml.etree import ElementTree

from harness import ROOT, CommandTest

STUDY = (ROOT / "examples/sanitary/sanitary.ft").read_text(encoding="utf-8")
EVERY_REQUEST = "Assertion Every Forall d: DoRequest (F Fulfilled(d))\n"


def without(text):
    assert STUDY.count(text) == 1
    return STUDY.replace(text, "")


def at_two(*classes):
    return [word for name in classes for word in ("--bound", f"{name}=2")]


def only(*names):
    return [word for name in names for word in ("--property", name)]


class CaseStudy(CommandTest):
    def check(self, *words, text=STUDY, process=None, **settings):
        files = [self.write("m.ft", text)] + ([self.example(f"sanitary/{process}.bpel")] if process else [])
        run = self.judge("check", *files, *words, code=None, **settings)
        self.assertIn(run.code, (0, 10), run.out + run.err)
        self.assertNotIn("unknown", run.verdicts().values(), run.out)
        return run

    def failing(self, *words, **settings):
        return {name for name, end in self.check(*words, **settings).verdicts().items() if end == "violated"}

    def test_the_model_is_consistent_and_has_its_properties(self):
        run = self.check(text=STUDY + "Actor TransportsInc Actor MealsInc Actor Bank\n")
        names = ["consistency", "instantiable", "fulfillable", "P1", "A1", "A2", "A2g"]
        self.assertEqual(run.verdicts(), dict.fromkeys(names, "holds"))
        self.assertEqual(run.property("A2")["method"], "snapshot proof")
        self.assertEqual(set(run.property("A2")["bounds"].values()), {1})
        self.assertIn("Scenario for P1", run.out)
        self.assertIn("DoRequest_1.fulfilled = 1", run.out)

    def test_with_two_agencies_the_citizen_can_write_to_the_wrong_one(self):
        self.assertEqual(self.failing("--bound", "2", *only("P1", "A1", "A2", "A2g")), {"A2"})
        self.assertIn("violated  A2", self.trawl("replay", "m.ft", "result.json", code=10).out)
        self.assertEqual(self.failing("--bound", "2", "--bound", "SanitaryAgency=1", *only("A2")), set())

    def test_a2_needs_its_premise(self):
        for process in (None, "do_request"):
            self.assertEqual(
                self.failing(*only("Every"), text=STUDY + EVERY_REQUEST, process=process), {"Every"}
            )

    def test_each_assertion_rests_on_its_constraint(self):
        for name, clause in (
            ("A1", "Creation condition Exists r: Response (r.ref = super.request & r.result)"),
            ("A2", "Invariant F Exists p: ProvideFairAssistance (p.actor = dependee & Fulfilled(p))"),
        ):
            self.assertEqual(self.failing(*only("P1", "A1", "A2"), text=without(clause)), {name})

    def test_the_process_meets_its_obligations(self):
        run = self.check(process="do_request")
        self.assertEqual(set(run.verdicts().values()), {"holds"})
        self.assertGreater([found["kind"] for found in run.json["properties"]].count("obligation"), 15)

    def test_a_process_that_ignores_questions_waits_for_ever(self):
        run = self.check(process="no_info_request")
        failing = {name for name, end in run.verdicts().items() if end == "violated"}
        self.assertEqual(failing, {"A2", "A2g", "ProvideInformation.invariant"})
        scenario = run.out.split("Counterexample for A2 ")[1].split("Counterexample for")[0]
        for fact in ("at = WaitMessage", "InfoRequest_1 is created", "ReceiveAssistance_1 is fulfilled"):
            self.assertIn(fact, scenario)
        self.assertNotIn(" Info_1 is created", scenario)

    def test_a_process_that_ignores_the_response_never_completes(self):
        failing = self.failing(process="no_response")
        self.assertLessEqual({"A2", "P1", "ProvideInformation.fulfillment.trigger"}, failing)
        self.assertFalse({"A1", "ProvideInformation.fulfillment.condition"} & failing)

    def test_two_questions_change_nothing(self):
        bounds = at_two("Query", "InfoRequest", "Info", "AskAdditionalInfo")
        self.assertEqual(self.failing(*bounds, process="do_request"), set())

    def test_two_questions_need_two_answers(self):
        files = self.write("m.ft", STUDY), self.example("sanitary/do_request.bpel")
        run = self.judge("check", *files, *only("A1"), *at_two("InfoRequest"), code=11)
        self.assertIn("can make Info number 2", run.property("A1")["reason"])

    def test_two_copies_can_take_each_others_response(self):
        bounds = at_two(
            "AssistanceNeed", "Request", "DoRequest", "InitialRequest", "ProvideInformation", "WaitAnswer"
        )
        names = {"ProvideInformation.fulfillment.condition", "WaitAnswer.fulfillment.condition"}
        self.assertEqual(self.failing(*bounds, *only(*names), process="do_request"), names)

    def test_ranks_share_the_questions(self):
        alone = self.check(text=STUDY + EVERY_REQUEST)
        self.assertEqual(
            self.check(text=STUDY + EVERY_REQUEST, ranks=3).json["properties"], alone.json["properties"]
        )

    def test_a_skeleton_has_the_messages_and_the_subtasks_in_order(self):
        # The order must come from the clauses, and not from the text.
        blocks = STUDY.split("\n\n")
        self.write("m.ft", "\n\n".join(reversed(blocks)))
        for version in ("bpel", "bpel4ws"):
            self.trawl("export", "m.ft", "--to", version, "--task", "DoRequest", "-o", f"{version}/")
            process, wsdl = (
                ElementTree.parse(self.folder / version / f"DoRequest.{end}") for end in ("bpel", "wsdl")
            )
            messages = {"Request", "InfoRequest", "Info", "Response"}
            self.assertEqual({found.get("name") for found in wsdl.findall("{*}message")}, messages)
            self.assertEqual(
                {found.get("name") for found in process.findall(".//{*}variable")},
                {"need", "result"} | {"v" + name for name in messages},
            )
            self.assertEqual(
                [found.get("name") for found in process.findall(".//{*}empty") if not found.get("event")],
                ["InitialRequest", "ProvideInformation", "WaitAnswer"],
            )
            self.trawl("check", f"{version}/DoRequest.bpel")
            self.trawl("check", "m.ft", f"{version}/DoRequest.bpel", "--syntax-only")


class ProcessesAtTheirBounds(CommandTest):
    MODEL = """Actor Writer Actor Office
    Task Write Actor Writer
    Task Draft Actor Writer Super Write Attribute constant n: integer [0..1]
    Message Letter Sender Writer Receiver Office Invariant F Exists r: Receipt (r.ref = self)
    Message Receipt Sender Office Receiver Writer Attribute constant ref: Letter constant ok: boolean
    Assertion Single Forall a: Letter (Forall b: Letter (a = b))
    Assertion Ends Forall w: Write (F Fulfilled(w))
    """
    SEND = '<invoke operation="oLetter" inputVariable="letter"/>'
    WAIT = '<receive operation="oReceipt" variable="receipt"/>'

    def check(self, body, name, *words, code):
        process = f"""<process task="Write"><variables><variable name="letter" messageType="Letter"/>
          <variable name="receipt" messageType="Receipt"/></variables><sequence>{body}</sequence></process>"""
        files = self.write("m.ft", self.MODEL), self.write("p.bpel", process)
        return self.judge("check", *files, *only(name), *words, code=code).property(name)

    def again_if(self, condition):
        return f'{self.SEND}{self.WAIT}<switch><case condition="{condition}">{self.SEND}</case></switch>'

    def test_a_second_letter_is_not_overlooked(self):
        body = self.again_if("getVariableData('receipt', 'ok')")
        self.assertIn("can make Letter number 2", self.check(body, "Single", code=11)["reason"])
        self.assertIn("goes on from there", self.check(body, "Single", *at_two("Letter"), code=11)["reason"])
        self.check(body, "Single", *at_two("Letter", "Receipt"), code=10)
        self.check(body, "Ends", *at_two("Letter", "Receipt"), code=0)

    def test_a_step_that_is_never_due_passes_no_bound(self):
        self.check(self.again_if("false()"), "Single", code=0)

    def test_loops_subtasks_and_copies_pass_bounds_too(self):
        self.check(f'<while condition="true()">{self.SEND}</while>', "Ends", "--bound", "2", code=11)
        drafts = "".join(f'<empty event="Create d: Draft (d.n = {n})"/>' for n in (0, 1))
        self.assertIn("Draft number 2", self.check(drafts, "Ends", code=11)["reason"])
        self.check(drafts, "Ends", *at_two("Draft"), code=0)
        self.check(self.SEND, "Single", *at_two("Writer", "Write"), code=11)

    def test_a_loop_sends_as_much_as_it_receives(self):
        body = f'{self.SEND}<while condition="true()"><sequence>{self.WAIT}{self.SEND}</sequence></while>'
        self.assertIn(
            "Letter number 3",
            self.check(
                body, "Single", "--bound", "Letter=2", "--bound", "Receipt=2", "--max-states", "50", code=11
            )["reason"],
        )

    def test_a_bound_does_not_make_a_task_unfulfillable(self):
        self.check(self.SEND * 2, "fulfillable", code=11)


class SmallModels(CommandTest):
    def test_mistakes_are_placed(self):
        for text, place, words in (
            ("Actor A\nGoal G Actor B", "2:14", "no class 'B'"),
            ("Actor A\nGoal G1 Actor A Super G2\nGoal G2 Actor A Super G1", "2:23", "its own ancestor"),
            ("Entity E Attribute n: integer", "1:", "integer"),
            ("Entity E\nAssertion Q Forall e: E (Fulfilled(e))", "2:", "fulfil"),
            ("Entity E Attribute b: boolean Invariant b = 3", "1:", "boolean"),
            ("Assertion Q " + "(" * 5000 + "true" + ")" * 5000, "1:", "nest"),
        ):
            with self.subTest(text[:60]):
                self.assertRegex(
                    self.trawl("check", self.write("m.ft", text), code=2).err,
                    f"m.ft:{place}.*{re.escape(words)}",
                )

    def test_a_contradiction_is_reported(self):
        run = self.judge(
            "check", self.write("m.ft", "Entity E Attribute b: boolean Invariant b & !b"), code=10
        )
        self.assertEqual(
            (run.verdicts()["consistency"], run.verdicts()["instantiable"]), ("holds", "violated")
        )

    def test_an_impossible_premise_is_warned_of(self):
        text = "Entity E\nAssertion Q Exists a: E (Exists b: E (a != b)) -> false"
        self.assertIn("vacuously", self.trawl("check", self.write("m.ft", text)).err)
        self.trawl("check", "m.ft", "--bound", "E=2", code=10)

    def test_a_method_that_gives_up_says_unknown(self):
        text = "Entity E Attribute b: boolean Invariant F b & F !b\nAssertion Q !Exists e: E (true)"
        self.write("m.ft", text)
        for method, code in (("snapshot", 11), ("unroll", 11), ("explicit", 10), ("auto", 10)):
            self.trawl("check", "m.ft", "--property", "Q", "--method", method, code=code)


if __name__ == "__main__":
    unittest.main()
