# The words around a finding. Accents, letter case, plurals and hyphens do not matter; a final * is any ending,
# and _ is any one word.
spellings: {haem: hem, aemi: emi, oedem: edem, oesoph: esoph, foet: fet, caec: cec, faec: fec, paed: ped, coel: cel, ocoel: ocel,
  tumour: tumor, calibre: caliber, centre: center, grey: gray, isation: ization, ised: ized, metre: meter, leuco: leuko}

cues:
  # Passed over, so that "not definitely seen" is "not seen".
  ignored:
    en: [definitely, clearly, currently, convincingly, confidently, entirely, completely, totally, fully, be, been, also, otherwise,
      definitively, reliably, readily, essentially, grossly, sonographically, radiographically, effectively, highly, strongly, most, very, yet]
    pt: [se, completamente, totalmente, claramente, tambem, ser, altamente, fortemente]

  absent_before:
    en: ["no", without, w/o, negative for, neg for, free of, absence of, denies, denied, denying, deny, neither, nor, never, rules out,
      ruled out for, excludes, argues against, fails to show, failed to show, fails to demonstrate, fails to reveal, clear of, lack of,
      unremarkable for, rather than, no history of, not have, not had, not show, not demonstrate, not reveal, nil, no longer any,
      without evidence of, nothing to suggest, not suggestive of, not consistent with, not suspicious for, no suspicion of, no concern for,
      no longer has, no longer shows, no longer demonstrates, not complain of, not report, not experienc*, not noticed, low suspicion for, isnt, arent, wasnt, doesnt show, dont see, do not see, nothing, lacks, lacking, mimic*, simulat*, masquerad*, resembl*, not amount to, not meet, not represent, not indicate, not support, not confirm, not contain, no trace of, cannot find, cannot identify, cannot see, speaks against, short of, devoid of, instead of, free from, ruling out, excluding, none of, not see, none of the following]
    pt: [sem, ausencia de, nao ha, nem, negativo para, livre de, nenhum, nao observa*, nao identifica*, nao evidencia*, nao ha mais,
      nao caracteriza*, nao visualiza*, nao nota*, nao apresenta*, nao existe*, nao foram observad*, nao foram identificad*, nao detecta*,
      nao sao observad*, nao sao identificad*, s/, afasta, descarta, exclui, nao houve, nada, simula*, mimetiza*, nao configura*]
  absent_after:
    en: [not seen, not identified, not present, not visualized, not visible, not demonstrated, not evident, not detected, not appreciated,
      not apparent, not noted, not observed, not found, not suspected, not shown, not confirmed, not detectable, none, unlikely,
      not supported, not suggested, undetectable, not met, not fulfilled, not satisfied, unmet, not borne out, not reproduced, not established, not a concern, doubtful, disproved, refuted, is artifactual, is an artifact, not occurred, not developed, not formed]
    pt: [nao foi identificad*, nao foi observad*, nao é identificad*, nao é observad*, nao confirmad*, improvavel, indetectavel, nao esta presente]
  absent_either:
    en: [absent, ruled out, excluded, negative, neg, "(-)", -ve]
    pt: [ausente, descartad*, afastad*, excluid*, negativ*, "(-)"]
  not:
    en: [not, no longer, fails to, failed to, doesnt, didnt]
    pt: [nao]
  non:
    en: [non]

  resolved_before:
    en: [resolution of, removal of, successful reduction of, clearing of, clearance of, disappearance of, complete recanalization of, relief of, complete obliteration of, dissolution of, complete response of, complete metabolic response of, remission of, complete evacuation of, complete reduction of, detorsion of, reexpansion of, successful drainage of, closure of, retrieval of, successful obliteration of]
    pt: [resolucao, desaparecimento, regressao completa, reabsorcao, retirada de, nao mais observa*, nao mais identifica*, nao mais evidencia*,
      nao observa mais, nao identifica mais, nao mais caracteriza*, nao mais visualiza*, remocao, recanalizacao completa, regressao, normalizacao]
  resolved_after:
    en: [no longer seen, no longer present, no longer visible, no longer identified, no longer evident, no longer visualized, no longer apparent,
      no longer demonstrated, no longer detect*, no longer appreciated, cleared, gone, disappeared, has reduced, was reduced, now reduced, has passed,
      has been corrected, subsided, has healed, now healed, reexpanded, re expanded, has closed, has sealed, has stopped, has ceased, is back in place, reopened, normalized, returned to normal, has been relocated, now seated, back in joint, corrected, dissolved, has lysed, no longer fills, is out, no longer active, has recanalized, has regressed, has been evacuated, has been drained, extubated, absorbed, has drained]
    pt: [resolveu, desapareceu, regrediu, nao é mais, nao esta mais, nao sao mais, cessou, normalizou, reabriu, desapareceram, resolveram, regrediram]
  resolved_either:
    en: [resolved, resorbed, reabsorbed, removed, successfully reduced, detorsed, relieved, complete resolution, interval resolution, recanalized, obliterated, retrieved, relocated, in remission, successful reduction]
    pt: [resolvid*, reabsorvid*, desfeit*, retirad*, removid*, recanalizad*, corrigid*]

  uncertain_before:
    en: [possible, possibly, poss, probable, probably, prob, likely, questionable, question, query, suspect, suspicious for, suspicion,
      concerning for, concern for, worrisome for, worrying for, c/f, may, might, could, cannot exclude, can not exclude, cannot rule out, cant exclude,
      cant rule out, cannot r/o, cant r/o, can not rule out, not exclude, not rule out, difficult to exclude, unable to exclude, equivocal for,
      indeterminate for, possibility of, presumed, presumably, suggestive of, suggesting, suggests, suggestion of, favor, favoring, differential,
      susp, perhaps, borderline, apparent, potential, raises concern for, raising concern for, raises the possibility, raising the possibility, cannot entirely exclude, not able to exclude, hard to exclude, cannot dismiss, ddx, until proven otherwise, til proven otherwise, high probability of]
    pt: [possivel, provavel, provavelmente, possivelmente, suspeita de, suspeito para, suspeito de, sugestiv*, sugere*, sugerindo, pode, podem, podendo, hipotese,
      possibilidade, nao pode excluir, nao pode descartar, nao pode afastar, nao podendo excluir, nao podendo descartar, nao podendo afastar, nao exclui,
      nao descarta, nao afasta, nao é possivel excluir, nao é possivel descartar, nao é possivel afastar, nao sendo possivel excluir, duvidos*,
      nao sendo possivel descartar, nao sendo possivel afastar, nao permite excluir, sem poder excluir, sem excluir, nao da para excluir, nao da para afastar, nao da para descartar, admit*]
  uncertain_after:
    en: [not excluded, not ruled out, cannot excluded, cannot ruled out, cant excluded, cant ruled out, is possible, remains possible, is likely,
      is a possibility, remains a possibility, is a consideration, is a concern, remains a concern, difficult to rule out, is suggested, considered,
      may present, not excludable, in the differential, is difficult to exclude, not r/o, not excl, not dismissed, cannot dismissed, is uncertain, is indeterminate, neither confirmed nor excluded, is a leading concern, is a leading consideration, is a real concern]
    pt: [nao pode excluid*, nao pode descartad*, nao pode afastad*, nao excluid*, nao descartad*, nao afastad*, a esclarecer, considerad*, nao foi descartad*]
  uncertain_either:
    en: [suspected, questioned, favored, equivocal, "?", versus, vs]
    pt: [suspeit*, questionavel, "?"]

  historical_before:
    en: [history of, hx, h/o, status post, s/p, sequela of, sequelae of, treated for, surgery for, repair of, evacuation of, resection of, family history, mother with, father with, mother had, father had, post op, postop]
    pt: [antecedente, historia de, historico de, sequela, pos operatorio de, status pos, mae com, pai com, historia familiar, pos op]
  historical_either:
    en: [old, remote, healed, prior, previous, treated, repaired, resected, evacuated, drained, clipped, formerly]
    pt: [antig*, previo, pregress*, consolidada, sequelar, operad*, tratad*, clipad*]
  hypothetical_after:
    en: [cannot assessed, cannot evaluated, not assessed, not evaluated, n/a, not applicable]
    pt: [nao avaliad*, nao aplica]
  hypothetical_before:
    en: [if, should, to exclude, to rule out, rule out, r/o, evaluate for, evaluation for, eval for, assess for, to assess, to evaluate, risk of, risk for,
      monitor for, watch for, to prevent, to avoid, recommend, recommend*, advise, in case of, screening for, look for, predispos*, to confirm,
      correlate for, correlation for, insensitive for, sensitivity for, return for, to ensure, to document, surveillance for, prophylaxis, rec, isolate]
    pt: [caso, para excluir, para descartar, para afastar, para avaliar, risco de, recomenda*, pesquisa de, para investigar, para evitar, sugiro]

  # These look like cues, and change no status.
  neutral:
    en: [previously seen, previously noted, previously described, previously identified, previously demonstrated, previously treated,
      not only, gram negative, without contrast, without iv contrast, without intravenous contrast, w/o contrast, year old, month old, week old, day old,
      not otherwise specified, no doubt, without difficulty, without delay, air bronchogram, bowel gas, gas pattern, fluid filled, air filled, gas filled,
      fluid attenuation, fluid signal, blood flow velocity, body mass, lateral mass, mass like, air cell, room air, blood pressure, blood pool, weight bearing,
      graded compression, compression sonography, compression ultrasound, with compression, cerebrospinal fluid, amniotic fluid, spinal fluid, air column, blood vessel, stroke alert, code stroke, stroke protocol, stroke code, pe protocol, dissection protocol, stone protocol, trauma protocol, trauma series, trauma ct, crown rump, lead point, false negative, peak flow, free breathing, flow limiting, dissects, dissecting along, dissecting through, dissecting into, blunt trauma, blunt injury, air enema, air reduction, blunt chest, blunt abdominal, blood gas, blood culture, blood test, blood count, if not, if any, "(+)", +ve, tesla magnet, t magnet, field magnet, mri magnet, no significant difference, heart rate, wide open, skin fold, nipple shadow, fat pad, brown fat, joint aspiration, needle aspiration, lateral view, frontal view, frontal and lateral, frontal radiograph, frontal chest, pa and lateral, pa view, pa chest, pa film, gray white, coil mass, lat mass, lateral masses, aneurysm sac, true lumen, no less than, no fewer than, no more than, without treatment, stroke volume, femoral torsion, tibial torsion, bullet shaped, septal perforation, ectopic kidney, ectopic _ kidney, ectopic ureter, ectopic thyroid, right angle, left shift, right shift, os trigonum, os acromiale, os odontoideum, os peroneum, contrast opacification, aneurysmal pattern, blood density, chiari network, should removed, must removed, to removed, needs removal, should repositioned, must repositioned, aspiration is recommended, aspiration is advised, aspiration recommended, aspiration advised, aspiration is suggested, bone flap, craniotomy flap, clip occlusion, coil occlusion]
    pt: [exame previo, estudo previo, ao previo, exame anterior, sem contraste, previamente descrit*, previamente observad*, liquido amniotico, broncograma aereo, disseca, dissecando]

  unchanged:
    en: [unchanged, stable, no change, no interval change, no significant change, no significant interval change, without change, without interval change,
      without significant change, without significant interval change, not changed, not significantly changed, similar, persist*, remains, remain, still, again,
      redemonstrat*, residual, not resolved, unresolved, no improvement, not improved, no increase, no progression, no worsening, no appreciable change,
      no substantial change, not appreciably changed, not substantially changed, no resolution, without resolution, without improvement, no decrease, unreduced, not reduced,
      no interval improvement, no interval increase, not cleared, no growth, no interval growth, no enlargement of, no measurable change, no meaningful change, not increased, continues to, continued, ongoing, no better, unrelieved, no recanalization, without recanalization, no reperfusion, no reduction of, unch, as before, no extension of, no expansion of, no propagation of, unmoved, unaltered, unsuccessful reduction, failed reduction, not reduce, no larger, no bigger, no smaller, not larger, no worse, not reexpand, failed to reexpand, failed to re expand, unimproved, same as]
    pt: [inalterad*, estavel, sem mudanca, sem alteracao significativa em, sem alteracao em, sem alteracao evolutiva, sem modificac*, persist*, permanece*, mantid*, mantem, ainda, residual, sem melhora, sem resolucao, semelhante, nao houve alterac*, nao houve mudanca, nao houve modificac*, nao houve melhora, nao houve aumento, sem alteracao do, sem alteracao da, sem alteracao significativa do, sem aumento do, sem crescimento, sem evolucao, sem progressao, manutencao, continua, sem recanalizacao, igual, mantendo]
  increased:
    en: [increasing, has increased, increased in size, increase in, interval increase, larger, worse*, enlarging, progress*, expanding, growing, grown, bigger, increased from, grew, "↑", incr, wider, rising, propagat*, reaccumulat*, has expanded, has enlarged, built up, thicker]
    pt: [piora, aumento do volume do, maior, progress*, em expansao, aumentou, cresceu, crescimento]
  decreased:
    en: [decreasing, has decreased, decreased in size, decrease in, interval decrease, smaller, improv*, resolving, partially resolved, nearly resolved,
      almost resolved, partial resolution, near resolution, near complete resolution, incomplete resolution, incompletely resolved, largely resolved, mostly resolved, partially cleared, nearly cleared, decreased from, "↓", decr, shrunk, shrank, shrinking, fainter, fading, less conspicuous, regressing, clearing, lessened, responding, subsiding, diminishing, incompletely drained, partially drained]
    pt: [melhora, menor, em resolucao, resolucao parcial, parcialmente resolvid*, em regressao, diminuiu, reducao parcial, regressao parcial, reduziu, melhor]
  new:
    en: [new, newly, now, interval development, has developed, developing, recurrent, not seen on the prior, not seen on prior, not present on the prior, not present on prior, not seen previously, not previously seen, not present previously, has appeared, recurred, reappeared, recurrence]
    pt: [novo, surgimento, agora, recorrente, surgiu, ausente no estudo previo, ausente no exame previo, ausente no exame anterior, ausente ha _ dia, ausente ha _ semana, ausente ontem]
  # After a negation, these leave the findings that were already named standing.
  other:
    en: [other, additional, further, elsewhere, second, remaining, remainder, superimposed, contralateral, associated, separate, rest]
    pt: [outr*, demais, adicional, adicionais, restante, contralateral, associad*]
  acute:
    en: [acute, acutely, acute on chronic, subacute, hyperacute, emergent, urgent, critical result, life threatening, fresh, freshly]
    pt: [agud*, subagud*, recente, agudizad*, urgente]
  chronic:
    en: [chronic, chronically, longstanding, long standing, healing, organized, mature, ununited, corticated, nonacute, post thrombotic, postthrombotic, inactive, quiescent, established, long established, united]
    pt: [cronic*, organizad*, longa data]
  # A denial that one of these follows is of an earlier study.
  earlier:
    en: [last, ago, yesterday, yest, earlier, previously, january, february, march, april, in may, june, july, august, september, october, november, december, month ago, week ago, day ago, prior study, prior exam*, previous study, previous exam*, prior ct, prior mri, prior radiograph, prior film, the prior, from prior, since prior, to prior, vs prior, on prior, with prior, than prior]
    pt: [ontem, antes, anteriormente]
  # Not news, though not said to be old.
  known:
    en: [known, benign, physiologic*, age related, senescent, expected postoperative, restaging, surveillance, follow up of, week follow up, month follow up, f/u, week after, day after, month after, hour after, day _ after, h post, day post, after _ cycle, after cycle, on treatment, previously known, pre existing, preexisting, variant, congenital*, developmental*, positional, post cycle]
    pt: [benign*, fisiologic*, conhecid*, controle de, reestadiamento, po de]
  # After a negation, these deny only a part or a kind: "no central clot".
  part:
    en: [central, centrally, retrograde, drainable, suspicious, destructive, periprosthetic, pathologic, unstable]
    pt: [central, centrais, drenavel]
  mild:
    en: [mild, mildly, small, tiny, trace, minimal*, slight*, minor, thin, subtle, early, punctate, sm, min]
    pt: [leve, discret*, pequen*, minim*, laminar, diminut*]
  moderate:
    en: [moderate*, mod]
    pt: [moderad*]
  severe:
    en: [severe*, large, lg, lge, massive*, marked*, extensive*, high grade, critical, significant, huge, complete, gross, advanced]
    pt: [grave, grande, volumos*, acentuad*, extens*, macic*, importante, sever*, critic*]

  # A clause with one of these tells why the exam was done, or what to do next.
  symptom:
    en: [pain, painful, fever, febrile, headache, vomiting, nausea, dyspnea, sob, cough, weakness, syncope, dizziness, tender*, fell, mvc, mva, choked, yo, y/o, advised, referral, consultation, review, pv bleed*, vaginal bleed*, sepsis, hypotension, hypoxia, hemoptysis, seizure, numbness, desat, ams, cpr, sedation, vented, ventilated, pressor, anticoagulated, antibiotic, biopsy, icu, nicu, picu, micu, sicu, ccu, critical care, cardiac arrest, palsy, rigid, cold foot, pod, radiotherapy, chemotherapy, neutropenic, informed]
    pt: [dor, febre, cefaleia, vomito, dispneia, tosse, queda, controle, sincope, uti, hipotenso, deficit, tce]

  left:
    en: [left, l, lt, left sided, os]
    pt: [esquerd*, esq]
  right:
    en: [right, r, rt, right sided]
    pt: [direit*, dir]
  bilateral:
    en: [bilateral*, bilat, b/l, both, bibasilar, bibasal, biapical, bifrontal, right greater than left, left greater than right, bil]
    pt: [bilateral*, bilaterais, ambos, bibasal, bibasais, bilat]

  normal:
    en: [normal*, nl, nml, wnl, unremarkable, clear, intact, patent, preserved, maintained, ok, okay, fine, symmetric*, homogeneous*, within expected limits,
      aerated, well aerated, compressible, anatomic, aligned, midline in position, is midline, sharp, satisfactory, appropriate*, age appropriate, smooth, spared, uninjured, nondilated, nonobstructive, nonobstructed, nondistended, well expanded, expanded, reassuring, congruent, concentrically reduced, clr, inflated, well inflated, seated, well seated, located normally, perfused, well perfused, uninvolved, undistorted, anatomical, negative study, dry, generous, equal, free of disease, centered normally, nad, recovered, compress normally, compresses normally, perfuses normally, hydrated, well hydrated, unrem, capacious, clean, compresses easily, compresses readily, restored]
    pt: [normal, normais, normalidade, normalmente, preservad*, habitual, habituais, integr*, pervi*, sem particularidade, conservad*, limp*, homogene*, compressivel, adequad*, regular, regulares, centrad*, livres, aerad*, simetric*, poupad*, topic*, livre, transparente, contid*, nl, ok]
  study:
    en: [study, exam, examination, ct, cta, mri, mr, mra, radiograph*, x ray, xray, cxr, ultrasound, sonogra*, scan, mammogra*, angiogra*, venogra*, film, series, doppler, duplex]
    pt: [exame, estudo, tomografia, tc, rm, ressonancia, radiografia, ultrassonografia, angiotomografia, mamografia, ecografia, angiorressonancia]
  # What follows is the writer's reading of what went before.
  meaning:
    en: [consistent with, compatible with, in keeping with, c/w, representing, represents, reflecting, reflects, indicating, indicates, indicative of,
      diagnostic of, characteristic of, typical of, constitut*, due to, secondary to, related to, "="]
    pt: [compativel com, compativeis com, representando, indicando, indicativ*, configurando, caracterizando, correspondendo, traduzindo, secundari*, decorrente]
  to_suggest:
    en: [to suggest, to indicate, that would suggest, to support]
    pt: [que sugira*, que indique*]
  stop:
    en: [but, however, although, though, except, apart from, aside from, other than, besides, whereas, while, which, who, because, despite, there is, there are,
      there was, there has, only, positive for, ";", so, cause of, cause for, source of, source for, etiology of, etiology for, reason for, explanation for, presents, presented, complains, "-", "–", "—"]
    pt: [mas, porem, contudo, entretanto, exceto, embora, enquanto, ha, nota, observa, observam, apenas, apesar, ";", "-", "–", "—"]
  with:
    en: [with, w/, w, causing, producing, resulting in, complicated by, plus, "+", containing, given, after, following, accompanied by]
    pt: [com, c/, determinando, causando, promovendo, ocasionando, "+", apos, contendo, alem de]
  and: {en: [and, "&", as well as], pt: [e, bem como]}
  or: {en: [or, and/or, /], pt: [ou]}
  comma: {en: [","], pt: [","]}
  verb:
    en: [is, are, was, were, has, have, had, appears, appear, shows, show, demonstrates, demonstrate, measures, reveals, revealed, showed, does, did, lies, contains]
    pt: [é, sao, esta, estao, foi, foram, apresenta, apresentam, mede, encontra, mostra, exibe]
  the: {en: [the]}
  article: {en: [a, an, he, she, it, this, her, his], pt: [o, a, os, as, um, uma]}

sections:
  indication: [indication, indications, history, clinical history, clinical indication, clinical information, clinical details, clinical context, reason for exam,
    reason for study, reason for examination, hx, clinical, clinical data, clinical question, question, clinical history/indication, history/indication, indication/history,
    "* history", "history *", "* indication", "indication *", "reason for *", "* complaint", "* diagnosis provided", symptoms, cc, hpi, pmh, shx, fhx, ros, meds, medications, allergies,
    indicacao, indicacao clinica, historia clinica, dados clinicos, informacoes clinicas, historia]
  technique: [technique, procedure, protocol, exam, examination, study, contrast, modality, tecnica, metodo, exame, protocolo, tecnica do exame]
  comparison: [comparison, comparisons, comparison study, comparison studies, prior studies, "comparison *", comparacao, exames anteriores]
  findings: [findings, finding, report, description, observations, "* findings", discussion, results, achados, analise, relatorio, descricao, laudo, resultado]
  impression: [impression, impressions, imp, conclusion, conclusions, summary, opinion, assessment, diagnosis, interpretation, "* impression", critical result, critical results,
    impressao, impressao diagnostica, conclusao, opiniao, hipotese diagnostica]
  recommendation: [recommendation, recommendations, follow up, plan, advice, communication, critical result communication,
    notification, disclaimer, aviso, recomendacao, recomendacoes, conduta, comunicacao]

# Common words that belong to one language, to tell which a text is in.
languages:
  en: [the, of, and, is, are, with, without, there, in, right, left, findings, impression, seen, not, or, at, small, large, acute, has, mild, see, clear, heart, lungs, pneumothorax]
  pt: [de, do, da, dos, das, com, sem, em, na, ao, não, nao, há, direita, direito, esquerda, esquerdo, achados, impressão, conclusão, sinais, ausência, à, é, ou, normais]
